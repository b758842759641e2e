// The data that stats/report/index_data.cc and run_data.cc write, and what the charts share.
// Times are seconds on the page's axis; positions are 4 kB pages on an Axis.

type Span = [number, number];
type Cells = string[];

interface Zone {
  label: string;
  start: number;
  pages: number;
  firstPage: number;
  share: number;
}

interface Axis {
  zones: Zone[];
  files: {label: string; start: number; pages: number}[];
}

interface RunLine {
  name: string;
  flags: string[];
  figures: Record<string, number | undefined>;
  // Of each metric that the experiment compared.
  metrics: Record<string, number | undefined>;
  machine: string;
  provenance: string;
  failed?: boolean;
  id?: string;
  // "machine 2: KEY=VALUE", or empty.
  assumed?: string;
  arm?: string;
  point?: number;
  repeat?: number;
}

interface Comparison {
  point: number;
  arm: string;
  metric: string;
  byRatio: boolean;
  change: string;
  interval: string;
  verdict: string;
  // The same as numbers, in the metric's unit. They are shown as shares of `base`, if there is one.
  difference: number;
  bounds?: Span;
  identical?: boolean;
  // Why it has no verdict. If so, it has no figures either.
  withheld?: string;
  base?: number;
  // Over the assumed machines. Its bounds are like those above.
  spread?: {machines: number; range: string; remark: string; bounds: Span};
}

interface Metric {
  name: string;
  label: string;
  unit: string;
  basis: string;
}

interface Experiment {
  // The first gives the verdict.
  metrics: Metric[];
  note: string;
  assumptions: string;
  arms: string[];
  swept: string[];
  // For each point: its label, the swept keys' values, and the runs to show first.
  points: string[];
  values: string[][];
  typical: number[][];
  comparisons: Comparison[];
  warnings: string[];
  summary: string;
  definition: Record<string, string>;
}

interface Index {
  title: string;
  version: string;
  runs: RunLine[];
  colours: [actor: string, colour: string][];
  experiment?: Experiment;
  settings: Record<string, string>;
  axes: {files: Axis; devices: Axis};
  classes: {runs: Cells; seeks: Cells; syncs: Cells};
  headings: {actors: Cells; checkpoints: Cells; stalls: Cells};
}

interface Series {
  unit: number;
  values: string;
  unpacked?: Float64Array;
}

interface Bins {
  start: number;
  width: number;
  count: number;
  // The bins that were measured, of which each here may join several.
  parts?: {width: number; count: number};
  series: Record<string, Series | null | undefined>;
}

interface Cloud {
  kind: 'written' | 'issued' | 'read';
  actor: string;
  seen: number;
  times: Series;
  pages: string;
  files: string;
  devices: string;
  // The last three, once the page has unpacked them.
  places?: {pages: Float64Array; files: Float64Array; devices: Float64Array};
}

interface Stretch {
  begin: number;
  end: number;
}

interface Run extends Stretch {
  card: Cells[];
  headlines: Cells[];
  // By a file's start on the axis, where this run knows it by another name.
  fileLabels?: Record<number, string | undefined>;
  warnings: string[];
  settings: Record<string, string>;
  clouds: Cloud[];
  actors: Cells[];
  phases: [begin: number, sync: number, end: number][];
  checkpoints: (Stretch & {cells: Cells; actors: Cells[]})[];
  stalls: (Stretch & {cells: Cells; wal: boolean})[];
  notes: {time: number; text: string}[];
  histograms: Record<string, number[] | undefined>;
  // Why a track that needs one of these is empty.
  lacks: {pace?: string; bursts?: string};
  writtenRemark?: string;
  transactionBasis?: string;
  callBasis?: string;
  requestBasis?: string;
  requestsLabel?: string;
  finding?: string;
  dip?: Stretch;
  timeline?: Bins;
  transactions?: Bins;
  tenSeconds?: Bins;
  // Added by the page.
  number: number;
  line: RunLine;
}

type Rows = (number | null)[][];
// From the top left corner of a chart's area.
type Pixel = [x: number, y: number];

interface Tick {
  value: number;
  label: string;
}

interface ChartAxis {
  title: string;
  span: Span;
  ticks: (frame: Frame) => Tick[];
  log?: boolean;
  grid?: boolean;
}
