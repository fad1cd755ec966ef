
/** What the manual's fragments of Java leave to the reader. */
final class Surroundings {
  private Surroundings() {}

  static void examples(long id, java.util.Queue<?> queue) {
    // The examples go here.
  }
}
