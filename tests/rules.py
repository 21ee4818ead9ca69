"""The built-in rules, for tests that call a part without opening a project."""

from oldhand.rules.book import RuleBook

RULES = RuleBook()
