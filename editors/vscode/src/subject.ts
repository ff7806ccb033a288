// The ways to tell the server which function a request is about.
import type { Position } from 'vscode-languageclient';
import type { Id, Row } from './protocol';

export interface Place {
  uri: string;
  position: Position;
}

export type Subject = Place | { id: Id } | { name: string };

export function subjectOf(row: Row): Subject {
  return row.id == null ? { name: row.name } : { id: row.id };
}
