// Generated from src/editor/api.rs by tests/generated.test.js.

export type Edit =
  | { key: string; op: "set"; path: KeyPath; text: string }
  | { key: string; number: number; op: "set_number"; path: KeyPath }
  | { key: string; op: "set_value"; path: KeyPath; value: Typed }
  | { key: string; op: "remove_key"; path: KeyPath }
  | { index: number; list: KeyPath; op: "insert"; value: Typed }
  | { op: "remove"; path: KeyPath }
  | { list: KeyPath; op: "move"; path: KeyPath; to: number };
export type PathSegment = string | number;
export type KeyPath = PathSegment[];
export type Typed = string | Typed[] | { [k: string]: Typed };
export type CellUsage = "header" | "read" | "ignored" | "unread";
export type Severity = "error" | "warning" | "note";
export type FilePath = string;
export type FactValue = boolean | number | string;
export type Change =
  | ("undo" | "redo")
  | { edit: Edit }
  | { edits: Edit[] }
  | { text: string }
  | "take_back"
  | "discard"
  | "keep_draft"
  | "merge";
export type GoalStatus = "met" | "missed" | "undecided";
export type PageBlock =
  | { content: string; kind: "title" }
  | { content: string; kind: "heading" }
  | { content: string; kind: "text" }
  | { content: string; kind: "aside" }
  | { content: string; kind: "good" }
  | { content: string; kind: "bad" }
  | { content: string; kind: "warning" }
  | { content: Grid; kind: "grid" }
  | { content: Svg; kind: "plot" };
export type Svg = string;
export type Page = PageBlock[];
export type NameKind =
  ("item" | "rarity" | "tag" | "counter" | "deck" | "pool" | "fact" | "variable" | "table") | "file" | "card";
export type Wanted = { item: string } | { rarity: string };
export type TablePath = string;
export type GoalRequest = { own: number } | { asked: { about: About; bound: Bound } };
export type About = { item: string } | { rarity: string } | { counter: string };
export type Bound =
  | { wait: { amount: string; by: string; share: string } }
  | { chance_min: string }
  | { chance_max: string }
  | { mean_min: string }
  | { mean_max: string };

export interface Api {
  apply: { answer: { [k: string]: string }; request: ApplyRequest };
  cells: { answer: Cells; request: CellsRequest };
  change: { answer: FileView | null; request: ChangeRequest };
  create: { answer: FilePath; request: CreateRequest };
  directory: { answer: Directory; request: EmptyRequest };
  file: { answer: FileView; request: FileRequest };
  goals: { answer: GoalView[]; request: SubjectRequest };
  impact: { answer: ImpactView; request: ReviewRequest };
  keys: { answer: { [k: string]: KeyView[] }; request: EmptyRequest };
  mappings: { answer: FilePath[]; request: MappingsRequest };
  names: { answer: Names; request: FileRequest };
  need: { answer: Page; request: NeedRequest };
  odds: { answer: OddsView; request: SubjectRequest };
  overview: { answer: Overview; request: OverviewRequest };
  plan: { answer: PlanView; request: PlanRequest };
  plan_text: { answer: PlanText; request: PlanRequest };
  plans: { answer: NamedPlan[]; request: PlansRequest };
  playtest: { answer: PlaytestView; request: PlaytestRequest };
  plots: { answer: Page; request: SubjectRequest };
  recount: { answer: null; request: RecountRequest };
  reference: { answer: Reference; request: ReferenceRequest };
  review: { answer: Review; request: ReviewRequest };
  roll: { answer: StackView[][]; request: RollRequest };
  save: { answer: null; request: SaveRequest };
  shares: { answer: { [k: string]: RuleFigures }; request: SubjectRequest };
  solve: { answer: Solutions; request: SolveRequest };
  sources: { answer: OverviewSource[]; request: SourcesRequest };
  status: { answer: Status; request: EmptyRequest };
  sweep: { answer: Page; request: SweepRequest };
}
export interface ApplyRequest {
  edits: { [k: string]: Edit };
  revision: number;
}
export interface Cells {
  columns: ColumnView[];
  earlier_row: number | null;
  header: RowView | null;
  is_all_sure: boolean;
  later_row: number | null;
  marks: Mark[];
  roles: string[];
  rows: RowView[];
  tab: number;
  tabs: TabSummary[];
}
export interface ColumnView {
  key: string | null;
  letters: string;
  number: number;
}
export interface RowView {
  cells: CellView[];
  number: number;
}
export interface CellView {
  column: number;
  text: string;
  usage: CellUsage;
}
export interface Mark {
  column: number;
  message: string;
  position: string;
  row: number;
  severity: Severity;
  tab: number;
}
export interface TabSummary {
  is_hidden: boolean;
  is_read: boolean;
  name: string | null;
  unread: number;
}
export interface CellsRequest {
  file: FilePath;
  from_row: number;
  tab?: number | null;
}
export interface FileView {
  can_redo: boolean;
  can_undo: boolean;
  conflict: Conflict | null;
  file: FilePath;
  is_new: boolean;
  is_unsaved: boolean;
  outline: Outline | null;
  problems: Problem[];
  read_only: string | null;
  refusal: string | null;
  revision: number;
  sheet: FilePath | null;
  tables: TableView[];
  text: string | null;
  version: string;
}
export interface Conflict {
  can_merge: boolean;
  is_deleted: boolean;
  lines: ChangedLine[];
}
export interface ChangedLine {
  is_added: boolean;
  line: number;
  text: string;
}
export interface Outline {
  is_sheet: boolean;
  possible_keys: { [k: string]: string[] };
  read_only: string | null;
  root: OutlineNode;
}
export interface OutlineNode {
  children: OutlineNode[];
  is_editable: boolean;
  key: PathSegment;
  line: number | null;
  place: string | null;
  text: string | null;
}
export interface Problem {
  column: number;
  file: FilePath;
  help: string | null;
  line: number;
  message: string;
  place: string | null;
  position: string;
  severity: Severity;
  tab?: string | null;
}
export interface TableView {
  counters: CounterView[];
  each: string;
  facts: FactControl[];
  items: string[];
  name: string | null;
  rarest: string | null;
  rarities: string[];
  rarity_order: string[];
  title: string;
  unit: string;
  units: string;
}
export interface CounterView {
  file: FilePath | null;
  name: string;
}
export interface FactControl {
  choices: FactValue[];
  default: FactValue;
  name: string;
  range: FactRange | null;
}
export interface FactRange {
  max: number;
  min: number;
  step: number;
}
export interface ChangeRequest {
  change: Change;
  file: FilePath;
  gesture?: string | null;
  shown?: string | null;
  version: string;
}
export interface CreateRequest {
  path: string;
  sheet?: FilePath | null;
}
export interface Directory {
  files: FilePath[];
  items: NamedItem[];
  plans: NamedPlan[];
  sheets: FilePath[];
  tables: NamedTable[];
}
export interface NamedItem {
  item: string;
  name: string | null;
}
export interface NamedPlan {
  file: FilePath;
  name: string;
}
export interface NamedTable {
  file: FilePath;
  name: string | null;
  title: string;
}
export interface EmptyRequest {}
export interface FileRequest {
  file: FilePath;
}
export interface GoalView {
  goal: string;
  status: GoalStatus;
}
export interface SubjectRequest {
  facts?: { [k: string]: FactValue };
  file: FilePath;
  name?: string | null;
}
export interface ImpactView {
  breaks_goals: boolean;
  goals: Page;
  loses_progress: boolean;
  odds: Page;
}
export interface Grid {
  columns: GridColumn[];
  rows: string[][];
}
export interface GridColumn {
  is_figure: boolean;
  name: string;
}
export interface ReviewRequest {
  files: FilePath[];
}
export interface KeyView {
  choices: [string, string][];
  description: string;
  has_inner_maps: boolean;
  is_list: boolean;
  is_map: boolean;
  is_name_list: boolean;
  is_required: boolean;
  is_switch: boolean;
  keyed_by: NameKind | null;
  name: string;
  names: NameKind | null;
  nested: string | null;
  owner: string;
  takes_formula: boolean;
  takes_number: boolean;
  takes_text: boolean;
}
export interface MappingsRequest {
  sheet: FilePath;
}
export interface Names {
  items: ItemChoice[];
  tables: string[];
}
export interface ItemChoice {
  item: string;
  name: string | null;
  rarity: string | null;
}
export interface NeedRequest {
  amount: string;
  table: SubjectRequest;
  wanted: Wanted;
}
export interface OddsView {
  details: Page;
  items: ItemFigures[];
}
export interface ItemFigures {
  chance: string;
  is_part: boolean;
  item: string;
  mean: string;
  name: string;
  next_kill: boolean;
  one_in: string;
  rarity: string | null;
  saved_chance: string | null;
  saved_mean: string | null;
  stack: string | null;
  when: string | null;
}
export interface Overview {
  items: OverviewItem[];
  tables: OverviewRow[];
}
export interface OverviewItem {
  id: string;
  name: string | null;
  rarity: string | null;
}
export interface OverviewRow {
  errors: number;
  folder: string;
  goals: GoalCounts;
  is_final: boolean;
  name: string;
  problem: Diagnostic | null;
  rarest: RarestItem | null;
  table: TablePath;
  unit: string | null;
  value: ShownFigure | null;
  warnings: number;
}
export interface GoalCounts {
  met: number;
  missed: number;
  undecided: number;
}
export interface Diagnostic {
  column: number;
  file: FilePath;
  help: string | null;
  line: number;
  message: string;
  severity: Severity;
  tab?: string | null;
}
export interface RarestItem {
  chance: ShownFigure;
  id: string;
  name: string | null;
  odds: string;
  rarity: string | null;
}
export interface ShownFigure {
  exact: boolean;
  interval: Interval;
  text: string;
  value: number;
}
export interface Interval {
  high: number;
  low: number;
}
export interface OverviewRequest {
  is_final: boolean;
}
export interface PlanView {
  details: Page;
  failure: string | null;
  goals: PlanGoalView[];
  is_broken_by_drafts: boolean;
  is_reached: boolean;
  items: ComparedRow[];
  problems: Problem[];
  stages: ComparedRow[];
  units: string;
  wait: Compared[];
}
export interface PlanGoalView {
  goal: string;
  saved_status: GoalStatus | null;
  status: GoalStatus;
}
export interface ComparedRow {
  figures: Compared[];
  name: string;
}
export interface Compared {
  now: string;
  saved: string | null;
}
export interface PlanRequest {
  drafts?: FilePath[] | null;
  file: FilePath;
}
export interface PlanText {
  name: string;
  tables: TablePath[];
  text: string;
}
export interface PlansRequest {
  using?: FilePath[] | null;
}
export interface PlaytestView {
  address: string;
  game: string | null;
  games: ListedGame[];
  page: Page;
}
export interface ListedGame {
  id: string;
  is_connected: boolean;
  name: string;
}
export interface PlaytestRequest {
  file?: FilePath | null;
  game?: string | null;
}
export interface RecountRequest {
  game: string;
}
export interface Reference {
  file: FilePath;
  name: string | null;
}
export interface ReferenceRequest {
  file: FilePath;
  reference: string;
}
export interface Review {
  errors: Problem[];
  files: ReviewedFile[];
  revision: number;
}
export interface ReviewedFile {
  file: FilePath;
  has_conflict: boolean;
  is_new: boolean;
  lines: ChangedLine[];
}
export interface StackView {
  amount: string;
  item: string;
  notes: string[];
  rarity: string | null;
}
export interface RollRequest {
  seed: number;
  table: SubjectRequest;
}
export interface SaveRequest {
  files: FilePath[];
  revision: number;
}
export interface RuleFigures {
  bar: number;
  chance: string;
  next_kill: boolean;
  one_in: string;
  share: string | null;
}
export interface Solutions {
  answers: SolvedNumber[];
  assumes: string[];
  goal: string;
  is_met: boolean;
  left_out: number;
  now: string;
  revision: number;
}
export interface SolvedNumber {
  edits: { [k: string]: Edit } | null;
  file: FilePath;
  key: string;
  name: string;
  obstacle: string | null;
  place: string | null;
  result: string;
  value: string | null;
  written: string | null;
}
export interface SolveRequest {
  goal: GoalRequest;
  table: SubjectRequest;
}
export interface OverviewSource {
  chance: string;
  mean: string;
  odds: string;
  prop: string | null;
  table: TablePath;
  via: string[];
  when: string | null;
}
export interface SourcesRequest {
  item: string;
}
export interface Status {
  first_file: FilePath | null;
  folder: string;
  folder_from_root: FilePath | null;
  games: number | null;
  notices: string[];
  revision: number;
  unsaved: FilePath[];
}
export interface SweepRequest {
  over: string;
  table: SubjectRequest;
  values: string;
  wanted?: Wanted | null;
}
