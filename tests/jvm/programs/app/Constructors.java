package app;

public class Constructors {
  static class Base {
    Base(Object argument) {
      if (argument == null) {
        throw new IllegalArgumentException();
      }
    }
  }

  static class Child extends Base {
    Child(boolean valid) {
      super(valid ? new Base(new Object()) : null);
      Exits.after();
    }

    Child() {
      this(true);
      Exits.fails();
    }
  }

  public static void main(String[] arguments) {
    new Child(true);
    try {
      new Child(false);
    } catch (IllegalArgumentException e) {
      Exits.after();
    }
    try {
      new Child();
    } catch (IllegalStateException e) {
      Exits.after();
    }
  }
}
