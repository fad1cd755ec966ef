vivace_unit_tests(model vivace-trace)
