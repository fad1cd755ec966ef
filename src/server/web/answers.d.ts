// What the dashboard reads of the API. ../openapi.yaml describes the fields.

type LabelName = "app_version" | "preset" | "trigger" | "page" | "scenario" | "device";
type Label = Maybe<string>;

/** The parameters of the page's address, or of a request. */
type Query = Record<string, string | undefined>;

interface Session {
  apps: string[];
  public_key: string;
  perfetto_ui: string;
}

interface Counts {
  count: number;
  weak_count: number;
}

interface Labels extends Counts {
  labels: Record<LabelName, { value: Label }[]>;
  metrics: string[];
  latest_version: Label;
  previous_version: Label;
}

type Rank = "p50" | "p90" | "p95" | "p99" | "max";

interface Figures extends Counts, Record<Rank, Maybe<number>> {
  measured: number;
}

interface Group extends Figures {
  value: Label;
}

interface Percentiles {
  metric: string;
  by: LabelName;
  all: Figures;
  groups: Group[];
  total_groups: number;
}

interface Cause {
  signature: string;
  kind: string;
  title: string;
}

interface Problem extends Figures {
  cause: Cause;
  first_version: Label;
  is_new: boolean;
  first_seen_at: Maybe<number>;
  last_seen_at: Maybe<number>;
  daily_counts: number[];
}

interface Causes extends Counts {
  metric: string;
  new_in: Label;
  causes: Problem[];
  total_causes: number;
}

interface Trends {
  metric: string;
  interval: "hour" | "day" | "week";
  points: (Figures & { start_at: number })[];
  series: { value: Label; counts: number[] }[];
}

interface VersionComparison extends BothSides<Figures> {
  preset: Label;
  trigger: Label;
  verdict: Comparison["verdict"];
  new_causes: { cause: Cause; count: number }[];
  slower_causes: { cause: Cause; base_ns: number; test_ns: number }[];
  comparison: Comparison;
}

interface Incident extends Record<LabelName, Label> {
  device_id: string;
  cause: Cause;
  evidence: "strong" | "weak";
  duration_ns: Maybe<number>;
}

interface Package {
  id: string;
  status: "analysed" | "pending" | "rejected";
  received_at: number;
  error: Maybe<string>;
  incident: Maybe<Incident>;
}

interface PackageList {
  packages: Package[];
  total: number;
  next: Maybe<string>;
}

interface Blame {
  text: string;
  thread: Maybe<string>;
  ts: number;
  dur_ns: number;
  cause_ns: number;
  parts: Record<string, number>;
}

type Cell = Maybe<string | number>;

interface Detail {
  metadata: Record<string, Cell | boolean>;
  weak_reasons: string[];
  trust: { trace_quality_status: string; track_event_trust_level: string };
  match: {
    trigger_event_ts: Maybe<number>;
    nearest_marker: Maybe<string>;
    marker_delta_ms: Maybe<number>;
    matched_by: string;
  };
  blame: Maybe<Blame>;
  metrics: Record<string, number>;
  grades: Maybe<Record<string, number>>;
  summary: Maybe<{ columns: string[]; rows: Cell[][]; is_cut: boolean; error: Maybe<string> }>;
}

interface PackageFile {
  name: string;
  bytes: number;
}

interface WholePackage {
  package: Package;
  files: PackageFile[];
  files_error: Maybe<string>;
  detail: Maybe<Detail>;
}

interface Answers {
  session: Session;
  labels: Labels;
  percentiles: Percentiles;
  causes: Causes;
  trends: Trends;
  compare: VersionComparison;
  packages: PackageList;
}

/** What every view is given. The labels are the app's, whatever the filter. */
interface Scope {
  session: Session;
  labels: Labels;
}
