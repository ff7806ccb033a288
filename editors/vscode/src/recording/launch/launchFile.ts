import { findNodeAtLocation, getNodeValue, parseTree } from 'jsonc-parser';
import { type Fields, fieldsOf } from './configuration';

/** What a launch.json holds, or the setting `launch`. */
export interface LaunchFile {
  configurations: Fields[];
  inputs: Fields[];
}

export interface WrittenConfiguration {
  fields: Fields;
  /** Where it starts in the text. */
  offset: number;
}

export function launchFileOf(value: unknown): LaunchFile {
  const listed = (items: unknown) => (Array.isArray(items) ? items.map(fieldsOf) : []);
  const { configurations, inputs } = fieldsOf(value);
  return { configurations: listed(configurations).filter(hasName), inputs: listed(inputs) };
}

export function configurationsIn(text: string): WrittenConfiguration[] {
  const tree = parseTree(text);
  const nodes = (tree && findNodeAtLocation(tree, ['configurations'])?.children) ?? [];
  const written = nodes.map((node) => ({ fields: fieldsOf(getNodeValue(node)), offset: node.offset }));
  return written.filter(({ fields }) => hasName(fields));
}

function hasName(configuration: Fields): boolean {
  return typeof configuration.name === 'string';
}
