-- Each process's memory in bytes, as the stretches for which it stayed the same.

CREATE NATIVE TABLE memory_rss_and_swap_per_process;
