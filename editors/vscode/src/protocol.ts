// Written by `make generate` from profls/lsp/schema.py. Do not edit. docs/lsp.md explains the keys.

export interface Requests {
  status: {
    params: NoParams;
    result: Status;
  };
  select: {
    params: SelectParams;
    result: Status;
  };
  annotations: {
    params: DocumentParams;
    result: Annotations;
  };
  top: {
    params: TopParams;
    result: Table;
  };
  tree: {
    params: TreeParams;
    result: Table;
  };
  callers: {
    params: CallsParams;
    result: Table;
  };
  callees: {
    params: CallsParams;
    result: Table;
  };
  hotLines: {
    params: HotLinesParams;
    result: Table;
  };
  hotPath: {
    params: FunctionParams;
    result: Table;
  };
  files: {
    params: FigureParams;
    result: Table;
  };
  threads: {
    params: FigureParams;
    result: ThreadWeights;
  };
  definitions: {
    params: DefinitionsParams;
    result: Table;
  };
  locate: {
    params: LocateParams;
    result: Located;
  };
  timeline: {
    params: TimelineParams;
    result: Timeline;
  };
  tracks: {
    params: TracksParams;
    result: Tracks;
  };
  chart: {
    params: ChartParams;
    result: Chart;
  };
  chartCall: {
    params: ChartCallParams;
    result: FoundCall;
  };
  flame: {
    params: FlameParams;
    result: Flame;
  };
  flameSearch: {
    params: FlameSearchParams;
    result: FlameSearch;
  };
  identify: {
    params: FunctionParams;
    result: Identified;
  };
  report: {
    params: FigureParams;
    result: Report;
  };
  doctor: {
    params: NoParams;
    result: Doctor;
  };
}
export interface NoParams {}
export interface Status {
  loading: boolean;
  generation: number;
  metric: string | null;
  metrics: Metric[];
  threads: string[];
  profiles: ProfileStatus[];
  recording: Recording | null;
  baseline: Baseline | null;
  selection: SelectParams;
  filters: string[];
  parts: SelectionPart[];
  newer: NewerProfile | null;
  problem: string | null;
}
export interface Metric {
  name: string;
  unit: string;
  total: number | null;
  label: string;
}
export interface ProfileStatus {
  uri: string;
  format: string | null;
  active: boolean;
  error: string | null;
  pinned: boolean;
  baseline: boolean;
  shown: boolean;
  automatic_baseline: boolean;
  modified: number;
}
export interface Recording {
  name: string;
  recorded: number;
  summary: string;
  first_file: string;
  other_files: string | null;
  measures: string;
  has_times: boolean;
  pinned: boolean;
}
export interface Baseline {
  name: string;
  summary: string;
  brief: string;
  whole: Whole;
  automatic: boolean;
}
export interface Whole {
  ratio: number | null;
  low: number | null;
  high: number | null;
  verdict: 'less' | 'more' | 'same' | 'unknown';
}
export interface SelectParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  profiles?: string[] | string | null;
  hidden?: boolean | null;
  stop_comparing?: boolean | null;
  clear?: boolean | null;
}
export interface FramePath {
  view?: 'bottom-up' | 'callees' | 'callers' | 'top-down';
  subject?: FunctionIdentity[];
  functions?: FunctionIdentity[];
  name?: string;
  hide?: string | null;
  only_my_code?: boolean;
}
/**
 * A function as it was recorded. Its namesakes are those with the same name, file and binary, itself included.
 */
export interface FunctionIdentity {
  name: string;
  file?: string | null;
  binary?: string | null;
  line?: number;
  column?: number;
  namesakes?: number;
  rank?: number;
}
export interface PlaceParams {
  uri: string;
  position: PositionParams;
}
export interface PositionParams {
  line: number;
  character?: number;
}
export interface SelectionPart {
  key: string;
  kind: 'baseline' | 'display' | 'filter' | 'metric' | 'profiles';
  title: string;
  text: string;
  note: string;
  applies: boolean;
  removal: SelectParams;
}
export interface NewerProfile {
  uri: string;
  name: string;
  modified: number;
}
export interface DocumentParams {
  uri: string;
}
export interface Annotations {
  metric: string | null;
  unit: string | null;
  total: number | null;
  baseline_total?: number | null;
  significant?: boolean | null;
  whole?: Whole;
  elapsed_seconds?: number;
  cpu_seconds?: number | null;
  gc_seconds?: number | null;
  also?: {
    [k: string]: SecondTotal;
  };
  summary: string;
  notes: string[];
  functions: FunctionAnnotation[];
  lines: LineAnnotation[];
}
export interface SecondTotal {
  unit: string;
  total: number | null;
}
export interface FunctionAnnotation {
  self: number | null;
  total: number | null;
  self_share: number | null;
  share: number | null;
  baseline_self?: number | null;
  baseline_total?: number | null;
  significant?: boolean | null;
  verdict?: ('less' | 'more' | 'same' | 'unknown') | null;
  self_verdict?: 'less' | 'more' | 'same' | 'unknown';
  total_verdict?: 'less' | 'more' | 'same' | 'unknown';
  change?: number | null;
  also?: {
    [k: string]: SecondFigures;
  };
  name: string;
  cell?: number;
  line: number;
  stale: boolean;
}
export interface SecondFigures {
  self: number | null;
  total: number | null;
}
export interface LineAnnotation {
  self: number | null;
  total: number | null;
  self_share: number | null;
  share: number | null;
  baseline_self?: number | null;
  baseline_total?: number | null;
  significant?: boolean | null;
  verdict?: ('less' | 'more' | 'same' | 'unknown') | null;
  self_verdict?: 'less' | 'more' | 'same' | 'unknown';
  total_verdict?: 'less' | 'more' | 'same' | 'unknown';
  change?: number | null;
  also?: {
    [k: string]: SecondFigures;
  };
  cell?: number;
  line: number;
  stale: boolean;
  heat: number;
  hint: string | null;
}
export interface TopParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  by?: 'file' | 'function' | 'line' | 'module' | 'type';
  sort?: 'change' | 'self' | 'total';
  limit?: number;
  module?: string | null;
}
export interface Table {
  metric: string | null;
  unit: string | null;
  total: number | null;
  baseline_total?: number | null;
  significant?: boolean | null;
  whole?: Whole;
  elapsed_seconds?: number;
  cpu_seconds?: number | null;
  gc_seconds?: number | null;
  also?: {
    [k: string]: SecondTotal;
  };
  summary: string;
  notes: string[];
  rows: Row[];
  subject?: Row | null;
  why_empty?: string;
}
export interface Row {
  self: number | null;
  total: number | null;
  self_share: number | null;
  share: number | null;
  baseline_self?: number | null;
  baseline_total?: number | null;
  significant?: boolean | null;
  verdict?: ('less' | 'more' | 'same' | 'unknown') | null;
  self_verdict?: 'less' | 'more' | 'same' | 'unknown';
  total_verdict?: 'less' | 'more' | 'same' | 'unknown';
  change?: number | null;
  also?: {
    [k: string]: SecondFigures;
  };
  name: string;
  file: string | null;
  line: number | null;
  sites?: Site[];
  children?: Row[];
  expandable?: boolean;
  id?: string | null;
  source_name?: string;
  location?: Location | null;
  label?: string;
  place?: string;
  badge?: string | null;
  short_name?: string;
  short_place?: string;
  share_label?: string;
  amount_label?: string;
  call_sites?: CallSite[];
  definitions?: number;
}
export interface Site {
  line: number;
  total: number | null;
}
export interface Location {
  uri: string;
  range: Range;
  notebook?: string;
  cell?: number;
}
export interface Range {
  start: Position;
  end: Position;
}
export interface Position {
  line: number;
  character: number;
}
export interface CallSite {
  total: number | null;
  label: string;
  caller: string;
  short_place: string;
  location: Location | null;
}
export interface TreeParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  view?: 'bottom-up' | 'lifted' | 'top-down';
  depth?: number;
  path?: string[];
  min_share?: number;
  limit?: number;
}
export interface CallsParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  uri?: string | null;
  position?: PositionParams | null;
  id?: string | null;
  name?: string | null;
  at_cursor?: boolean;
  path?: string[];
  depth?: number;
  limit?: number;
}
export interface HotLinesParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  limit?: number;
}
export interface FunctionParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  uri?: string | null;
  position?: PositionParams | null;
  id?: string | null;
  name?: string | null;
  at_cursor?: boolean;
}
/**
 * The keys of a selection that a single request may also bring. For each of them, null clears it.
 */
export interface FigureParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
}
export interface ThreadWeights {
  label: string;
  threads: ThreadWeight[];
}
export interface ThreadWeight {
  name: string;
  total: number | null;
  label: string;
}
export interface DefinitionsParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  id: string;
}
export interface LocateParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  id?: string;
}
export interface Located {
  location: Location | null;
}
export interface TimelineParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  buckets?: number;
}
export interface Timeline {
  metric: string;
  unit: string;
  total: number | null;
  seconds: number;
  threads: ThreadSpans[];
  notes: string[];
}
export interface ThreadSpans {
  name: string;
  weights: (number | null)[];
  idle?: (number | null)[];
}
export interface TracksParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  pixels: number;
  cursor?: PlaceParams | null;
}
export interface Tracks {
  recording: string;
  seconds: number;
  scale: string;
  tracks: Track[];
  range: SelectedRange | null;
  thread: string | null;
  lit: string | null;
  notes: string[];
}
export interface Track {
  name: string;
  label: string;
  threads: number;
  selectable: boolean;
  left_out: boolean;
  busy: number[];
  lasting: number[];
  lit: number[];
}
export interface SelectedRange {
  start: number;
  end: number;
  label: string;
}
export interface ChartParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  start: number;
  end: number;
  pixels: number;
  depth?: number;
  track?: string | null;
  cursor?: PlaceParams | null;
  read_source?: boolean;
}
export interface Chart {
  thread: string | null;
  depth: number;
  rows: ChartRow[];
  functions: ChartFunction[];
  unsampled: Stretches;
  notes: string[];
  lacks_names: boolean;
}
export interface ChartRow {
  calls: Stretches;
  functions: number[];
  crowded: Stretches;
  crowded_kinds: ('library' | 'lit' | 'mine')[];
}
export interface Stretches {
  starts: number[];
  ends: number[];
}
export interface ChartFunction {
  name: string;
  short_name: string | null;
  kind: 'library' | 'lit' | 'mine';
}
export interface ChartCallParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  at: number;
  depth: number;
  track?: string | null;
}
export interface FoundCall {
  call: ChartCall | null;
}
export interface ChartCall {
  name: string;
  short_name: string;
  place: string;
  label: string;
  start: number;
  end: number;
  location: Location | null;
}
export interface FlameParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  view?: 'bottom-up' | 'sandwich' | 'top-down';
  subject?: FunctionIdentity[];
  zooms?: FrameAddress[];
  selected?: FrameAddress | null;
  min_share?: number;
  read_source?: boolean;
}
export interface FrameAddress {
  part: 'bottom-up' | 'callees' | 'callers' | 'top-down';
  functions?: FunctionIdentity[];
}
export interface Flame {
  parts: FlamePart[];
  functions: FlameFunction[];
  notes: string[];
}
export interface FlamePart {
  part: 'bottom-up' | 'callees' | 'callers' | 'top-down';
  frames: FlameFrame[];
  zoomed: number;
  selected: number | null;
}
export interface FlameFrame {
  parent: number | null;
  function: number | null;
  total: number;
  omitted: number;
  label: string;
  verdict?: 'less' | 'more' | 'same' | 'unknown';
}
export interface FlameFunction {
  id: string | null;
  identity: FunctionIdentity;
  name: string;
  searched_names: string[];
  place: string;
  mine: boolean;
}
export interface FlameSearchParams {
  metric?: string | null;
  also?: string | string[] | null;
  thread?: string | null;
  label?: string | string[] | null;
  time?: string | null;
  focus?: string | null;
  focus_path?: FramePath[] | FramePath | null;
  ignore?: string | null;
  hide?: string | null;
  only_my_code?: boolean | null;
  called_from?: string | PlaceParams | null;
  baseline?: string[] | string | null;
  work?: number | null;
  baseline_work?: number | null;
  view?: 'bottom-up' | 'sandwich' | 'top-down';
  subject?: FunctionIdentity[];
  text: string;
  index?: number;
}
export interface FlameSearch {
  count: number;
  total: number;
  share: number;
  label: string;
  index: number;
  match: FrameAddress | null;
  zoom: FrameAddress | null;
}
export interface Identified {
  functions: FunctionIdentity[];
}
export interface Report {
  markdown: string;
}
export interface Doctor {
  profiles: FoundProfile[];
  problem: string | null;
  settings_problems: string[];
  reached: number | null;
  unplaced: Unplaced[];
  text: string;
}
export interface FoundProfile {
  path: string;
  format: string | null;
  active: boolean;
  error: string | null;
  why_not_shown: string | null;
}
export interface Unplaced {
  what: string;
  reason: string;
  self_share: number;
  candidates: string[];
}
