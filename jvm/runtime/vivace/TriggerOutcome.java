package vivace;

/** What became of a trigger. The order is that of the SDK's vv_trigger_outcome. */
public enum TriggerOutcome {
  /** No running session lists it for this process. */
  UNDECLARED,
  /** Dropped by the config's skip_probability. */
  SAMPLED_OUT,
  /** Dropped by the config's max_per_24_h. */
  OVER_QUOTA,
  /** Passed to a system service, which does not answer. */
  SENT,
  ACCEPTED
}
