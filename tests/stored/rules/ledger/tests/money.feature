Scenario: Orders keep whole cents
