"""What several test files share: references to compare with, and ways to drive the product."""
