package vivace.instrument;

/** A fault in the input, with a message that is ready to show to the user. */
public final class InstrumentException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public InstrumentException(String message) {
    super(message);
  }
}
