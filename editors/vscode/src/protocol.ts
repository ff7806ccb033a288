// The part of docs/lsp.md that the extension uses.
import type { Location, Position } from 'vscode-languageclient';

export type { Location };

export interface Requests {
  status: { params: Record<string, never>; result: Status };
  select: { params: Selection; result: Status };
  annotations: { params: { uri: string }; result: Annotations };
  top: { params: { by: Grouping; sort: 'self' | 'total'; limit: number; module?: string }; result: Table };
  tree: {
    params: { view: TreeShape; path: Id[]; depth?: number; min_share?: number; limit?: number };
    result: Table;
  };
  callers: { params: Subject & { path?: Id[]; limit: number }; result: CallTable };
  callees: { params: Subject & { path?: Id[]; limit: number }; result: CallTable };
  hotLines: { params: { limit: number }; result: Table };
  hotPath: { params: Subject | Record<string, never>; result: Table };
  files: { params: Record<string, never>; result: Table };
  locate: { params: { id: Id }; result: { location: Location | null } };
  doctor: { params: Record<string, never>; result: { text: string } };
}

export type Id = string;
export type Grouping = 'function' | 'line' | 'module';
export type TreeShape = 'top-down' | 'bottom-up' | 'lifted';
export type Place = { uri: string; position: Position };
export type Subject = Place | { id: Id } | { name: string };

export interface Selection {
  profiles?: string[] | null;
  baseline?: string[] | null;
  work?: number | null;
  baseline_work?: number | null;
  metric?: string | null;
  thread?: string | null;
  label?: unknown;
  time?: unknown;
  focus?: string | null;
  ignore?: string | null;
  hide?: string | null;
  called_from?: Place | string | null;
  only_my_code?: boolean | null;
  hidden?: boolean | null;
}

export interface Status {
  loading: boolean;
  generation: number;
  metric: string | null;
  metrics: { name: string; label: string }[];
  threads: string[];
  profiles: ProfileFile[];
  recording: { name: string; recorded: number | null; summary: string } | null;
  baseline: { name: string; summary: string } | null;
  selection: Selection;
  filters: string[];
  problem: string | null;
}

export interface ProfileFile {
  uri: string;
  format: string | null;
  active: boolean;
  error: string | null;
  pinned: boolean;
  baseline: boolean;
  modified: number;
}

export interface Table {
  total: number;
  rows: Row[];
  summary: string;
  notes: string[];
}

export interface CallTable extends Table {
  subject: Row | null;
}

export interface Row {
  id?: Id | null;
  name: string;
  source_name?: string | null;
  file: string | null;
  line: number | null;
  location?: Location | null;
  label: string;
  total: number | null;
  badge?: string | null;
  change?: number | null;
  expandable?: boolean;
  children?: Row[];
}

export interface Annotations {
  functions: { name: string; line: number }[];
  lines: { line: number; heat: number; hint: string | null }[];
}
