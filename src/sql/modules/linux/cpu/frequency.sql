-- The stretches for which each CPU kept a frequency, in kHz.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE NATIVE TABLE cpu_frequency_counters;
