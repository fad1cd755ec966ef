package vivace.field;

/** What became of a request. The order is that of the SDK's vv_field_decision. */
public enum Decision {
  /** No broker, a preset that is not armed, or a disk that is full. */
  UNAVAILABLE,
  MALFORMED,
  /** The policy does not list this caller, preset or trigger. */
  NOT_ALLOWED,
  /** The battery is low, or the device is hot. */
  DEVICE_UNFIT,
  SAMPLED_OUT,
  OVER_QUOTA,
  /** The preset is being packaged. */
  BUSY,
  /** An earlier request's package covers it. */
  MERGED,
  ACCEPTED
}
