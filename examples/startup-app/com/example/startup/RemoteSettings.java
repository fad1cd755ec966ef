package com.example.startup;

/** Fault 2: the settings load in the background, but the main thread waits for them at once. */
final class RemoteSettings {
  private String theme;

  static RemoteSettings fetch() {
    RemoteSettings settings = new RemoteSettings();
    new Thread(settings::download, "settings-loader").start();
    return settings;
  }

  private void download() {
    SlowDevice.take(120);
    synchronized (this) {
      theme = "dark";
      notifyAll();
    }
  }

  synchronized String awaitTheme() throws InterruptedException {
    while (theme == null) {
      wait();
    }
    return theme;
  }
}
