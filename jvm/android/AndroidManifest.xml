<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="vivace.runtime">
  <uses-sdk android:minSdkVersion="21" />
</manifest>
