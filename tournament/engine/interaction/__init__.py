"""Run a program against an interactor: a staff program that converses with it over pipes."""
