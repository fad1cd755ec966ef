vivace_unit_tests(compare vivace-trace)
