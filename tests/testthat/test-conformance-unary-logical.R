test_unary_operations("logical")
