package app;

/** Its methods' names differ only past their 127th character, or only at their start. */
public class LongNames {
  static class GeneratedByADependencyInjectionFramework {
    static class FirstProviderOfTheApplicationComponentFactory {
      static void provideTheRepositoryOfTheUserAccountSettingsScreenA() {
        Thread.yield();
      }

      static void provideTheRepositoryOfTheUserAccountSettingsScreenB() {
        Thread.yield();
      }
    }
  }

  public static void main(String[] arguments) {
    GeneratedByADependencyInjectionFramework.FirstProviderOfTheApplicationComponentFactory
        .provideTheRepositoryOfTheUserAccountSettingsScreenA();
    GeneratedByADependencyInjectionFramework.FirstProviderOfTheApplicationComponentFactory
        .provideTheRepositoryOfTheUserAccountSettingsScreenB();
    for (String start : new String[] {"a", "b"}) {
      vivace.Trace.section(start + "x".repeat(200)).close();
    }
  }
}
