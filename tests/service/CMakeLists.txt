vivace_unit_tests(service vivace-service Threads::Threads)
