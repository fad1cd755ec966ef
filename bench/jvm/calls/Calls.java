package calls;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The same small method twice. The suite instruments only {@code withProbes}. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Calls {
  private int input = 7;

  static int withProbes(int number) {
    return number * 31 + 1;
  }

  static int withoutProbes(int number) {
    return number * 31 + 1;
  }

  @Benchmark
  public int traced() {
    return withProbes(input);
  }

  @Benchmark
  public int plain() {
    return withoutProbes(input);
  }

  @Benchmark
  public long clock() {
    return System.nanoTime();
  }
}
