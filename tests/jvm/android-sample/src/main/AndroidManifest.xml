<manifest xmlns:android="http://schemas.android.com/apk/res/android">
  <application android:name="sample.App" />
</manifest>
