testthat::test_check("bestsub")
