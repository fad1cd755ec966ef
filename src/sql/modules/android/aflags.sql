-- The feature flags of the phone.

CREATE NATIVE TABLE android_aflags;
