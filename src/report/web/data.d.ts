// What the page reads of its data. include/vivace/analyze.h and compare.h describe the fields.

type Maybe<T> = T | null;

type PageData = {
  title: Maybe<string>;
  version: string;
  startups_left_out: number;
  tree: TreeData;
  causes?: WorseCauses;
} & ({ kind: "analysis"; report: Analysis } | { kind: "comparison"; report: Comparison });

// What the field server adds to a comparison of two versions.
interface WorseCauses {
  new_causes: { cause: { title: string }; count: number }[];
  slower_causes: { cause: { title: string }; base_ns: number; test_ns: number }[];
}

// The arrays are by node, and a parent comes before its children.
interface TreeData {
  pruned_paths: number;
  cpu_source: Maybe<"scheduling" | "thread_clock">;
  names: string[];
  parent: number[];
  name: number[];
  kind: number[];
  is_main: number[];
  sides: TreeSide[];
}

interface TreeSide {
  wall_ns: number[];
  cpu_ns: number[];
  unseen_ns: number[];
  calls: number[];
}

interface Process {
  process: Maybe<string>;
  pid: Maybe<number>;
}

interface Actor extends Process {
  thread: Maybe<string>;
  tid: Maybe<number>;
  is_main: boolean;
}

interface Finding {
  kind: string;
  text: string;
  dur_ns: Maybe<number>;
}

interface Phase {
  name: Maybe<string>;
  ts: number;
  dur_ns: number;
  cpu_ns: Maybe<number>;
  largest_part: string;
}

interface SelfTime {
  name: Maybe<string>;
  calls: number;
  self_ns: number;
  cpu_ns: Maybe<number>;
  unfinished: boolean;
}

interface Breakdown extends Actor {
  ts: number;
  dur_ns: number;
  cpu_ns: Maybe<number>;
  has_wakeups: boolean;
  parts_ns: Record<string, Maybe<number>>;
  causes: { part: string; dur_ns: number; count: number; text: string }[];
  phases: Phase[];
  slices: SelfTime[];
}

interface Launch {
  package: Maybe<string>;
  type: Maybe<string>;
  ts: number;
  dur_ns: number;
  dur_without_trampoline_ns: number;
  main_thread: Maybe<Breakdown>;
}

interface Method extends Actor {
  name: Maybe<string>;
  calls: number;
  wall_ns: number;
  self_ns: number;
  cpu_ns: Maybe<number>;
  cpu_is_partial: boolean;
  thread_clock_ns: Maybe<number>;
  longest_ns: number;
  unfinished_calls: number;
  counts_resumes: boolean;
  thread_count: number;
  probe_ns: Maybe<number>;
}

interface ProbeLoad extends Process {
  call_ns: number;
  calls: number;
  total_ns: number;
}

interface TinyMethod {
  name: string;
  calls: number;
  work_ns: number;
  saving_ns: number;
}

interface ThreadLoad extends Process {
  name: Maybe<string>;
  tid: number;
  cpu_ns: Maybe<number>;
  cpu_is_partial: boolean;
  startup_cpu_ns: Maybe<number>;
  slices_ns: Maybe<number>;
  top_slice: Maybe<string>;
}

interface ProcessLoad extends Process {
  cpu_ns: Maybe<number>;
  main_thread_cpu_ns: Maybe<number>;
}

interface LockWait extends Actor {
  ts: number;
  dur_ns: number;
  method: Maybe<string>;
  source: Maybe<string>;
  owner: Maybe<Actor>;
  owner_method: Maybe<string>;
  owner_source: Maybe<string>;
  owner_slice: Maybe<string>;
}

interface BinderCall extends Actor {
  ts: number;
  dur_ns: number;
  name: Maybe<string>;
  caller: Maybe<string>;
  server: Maybe<Actor>;
  server_slice: Maybe<string>;
}

interface FrameSummary extends Process {
  from_timeline: boolean;
  frames: number;
  janky: number;
  janky_by_app: Maybe<number>;
  median_ns: Maybe<number>;
  longest_ns: Maybe<number>;
}

interface JankyFrame extends Process {
  ts: number;
  dur_ns: number;
  budget_ns: Maybe<number>;
  do_frame_ns: Maybe<number>;
  draw_frame_ns: Maybe<number>;
  jank_type: Maybe<string>;
  slice: Maybe<string>;
}

interface UnfinishedSlice extends Actor {
  name: Maybe<string>;
  ts: number;
  open_ns: Maybe<number>;
  cpu_ns: Maybe<number>;
  end_was_lost: boolean;
}

interface Analysis {
  start_ts: number;
  dur_ns: number;
  process: Maybe<string>;
  threshold_ns: number;
  findings: Finding[];
  startups: Launch[];
  busiest_threads: Breakdown[];
  methods: Method[];
  async_slices: Method[];
  threads: ThreadLoad[];
  processes: ProcessLoad[];
  contention: LockWait[];
  binder: BinderCall[];
  frames: FrameSummary[];
  janky_frames: JankyFrame[];
  unfinished: UnfinishedSlice[];
  probes: ProbeLoad[];
  tiny_methods: TinyMethod[];
  totals: Record<string, number>;
  health: { kind: string; text: string }[];
  has_loss: boolean;
  evidence: Evidence;
  config: Maybe<string>;
}

interface IncompleteUnit {
  identity: Record<string, Maybe<string>>;
  ts: number;
  evidence_grade: string;
  reason: string;
}

/** All but the first two are there only with a dictionary. */
interface Evidence {
  trace_quality_status: string;
  track_event_trust_level: string;
  grades?: Record<string, number>;
  metrics: Record<string, Maybe<number>>;
  warnings: { text: string }[];
  incomplete: IncompleteUnit[];
}

interface BothSides<T> {
  base: T;
  test: T;
}

interface Change extends BothSides<number> {
  delta: number;
  low: Maybe<number>;
  high: Maybe<number>;
  samples?: BothSides<number[]>;
}

type Measure = "self" | "self_cpu" | "wall" | "cpu" | "calls";

interface Difference {
  kind: "method" | "startup" | "shift";
  name: string;
  process: Maybe<string>;
  trend: string;
  measure: Measure;
  text: Maybe<string>;
  delta_ns: number;
  base_ns: number;
  test_ns: number;
  low_ns: Maybe<number>;
  high_ns: Maybe<number>;
  is_new: boolean;
  is_vanished: boolean;
  over_budget: boolean;
  path?: string[];
  changes: Record<Measure, Maybe<Change>>;
}

interface Run {
  path: string;
  start_type: Maybe<string>;
  left_out: Maybe<string>;
  text: Maybe<string>;
  slowness: Maybe<number>;
}

interface Comparison {
  verdict: "regression" | "no_regression" | "no_evidence";
  headline: string;
  notes: string[];
  process: Maybe<string>;
  start_type: Maybe<string>;
  by_thresholds: boolean;
  startup: Maybe<Difference>;
  shift: Maybe<Difference>;
  regressions: Difference[];
  suspects: Difference[];
  improvements: Difference[];
  new_methods: Difference[];
  vanished_methods: Difference[];
  methods: Difference[];
  totals: Record<string, number>;
  budgets: { subject: Maybe<string>; exceeded: boolean; text: string }[];
  runs: BothSides<Run[]>;
  used: BothSides<number>;
}
