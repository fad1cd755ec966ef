package vivace;

import vivace.runtime.Fields;

/** An event in the making. It keeps its first 64 arguments and flows. */
public final class Event {
  static final Event IGNORED = new Event("");

  private final String name;
  private final Fields fields;

  Event(String name) {
    this.name = name;
    fields = new Fields(name);
  }

  public Event arg(String key, long value) {
    return add(Fields.INTEGER, key, value, "");
  }

  public Event arg(String key, double value) {
    return add(Fields.REAL, key, Double.doubleToRawLongBits(value), "");
  }

  public Event arg(String key, boolean value) {
    return add(Fields.BOOLEAN, key, value ? 1 : 0, "");
  }

  public Event arg(String key, String value) {
    return add(Fields.STRING, key, 0, value);
  }

  /** Links this event to the next one in this process that has the same id. */
  public Event flow(long id) {
    return add(Fields.FLOW, "", id, "");
  }

  /** Makes this event the last of the flow. */
  public Event endFlow(long id) {
    return add(Fields.FLOW_END, "", id, "");
  }

  /** Records the event as the start of a slice on this thread. */
  public Section begin() {
    return this == IGNORED ? Section.IGNORED : new Section(Trace.BACKEND.begin(name, fields));
  }

  /** Records the event as a point in time. */
  public void instant() {
    if (this != IGNORED) {
      Trace.BACKEND.instant(name, fields);
    }
  }

  private Event add(int type, String key, long number, String string) {
    if (this != IGNORED) {
      fields.add(type, key, number, string);
    }
    return this;
  }
}
