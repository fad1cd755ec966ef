vivace_unit_tests(analysis vivace-trace)
