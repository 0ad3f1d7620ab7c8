"""Queries of the hot paths, turned into SQL once. Building one takes the ORM ten times as long as running it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from datetime import datetime
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, Model, QuerySet
from django.db.models.sql import UpdateQuery

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
R = TypeVar("R")

FIELDS: dict[type, Any] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    datetime: models.DateTimeField(),
    UUID: models.UUIDField(),
}
LONGEST_LIST = 8
"""Each length of a list has its own SQL. A query with a longer one is built anew."""


class Holder:
    """An argument of which a query uses some attributes as values. All else that it uses is in `shape`."""

    values: tuple[str, ...]

    @property
    def shape(self) -> Hashable:
        raise NotImplementedError


def prepared(build: Callable[P, QuerySet[M, R]]) -> Callable[P, list[R]]:
    """Makes a function that builds a queryset give its rows.

    Positional arguments are values, which the function can only hand to the ORM: it is called once, with
    blanks for them. Keyword arguments may decide the query's form. A row stands for its primary key.
    The function must depend on nothing else, not even the time.
    """
    return _cached(build, _Select)


def prepared_update(build: Callable[P, tuple[QuerySet[Any], dict[str, Any]]]) -> Callable[P, int]:
    """The same for a function that gives rows and their new values. It makes it update and count them."""
    return _cached(build, _Update)


class _Blank(Expression):
    def __init__(self, place: int, kind: type) -> None:
        super().__init__(FIELDS[kind])
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(self, query: Any) -> None:
        self.compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = self.compiler.as_sql()

    def filled(self, values: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
        connection = connections[DEFAULT_DB_ALIAS]
        return self.sql, tuple(
            one.output_field.get_db_prep_value(values[one.place], connection) if type(one) is _Blank else one
            for one in self.params
        )


class _Select(_Statement):
    def __init__(self, rows: Any) -> None:
        super().__init__(rows.query)
        self.rows = rows
        converters = self.compiler.get_converters([one[0] for one in self.compiler.select])
        self.compiler.get_converters = lambda _columns: converters

    def run(self, values: Sequence[Any]) -> list[Any]:
        """The ORM runs it and makes the rows, as it would have, but its compiler has the SQL already."""
        compiler, query, statement = copy(self.compiler), copy(self.rows.query), self.filled(values)
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: statement
        query.get_compiler = lambda *_args, **_options: compiler
        rows: Any = QuerySet(self.rows.model, query)
        return list(self.rows._iterable_class(rows))


class _Update(_Statement):
    def __init__(self, change: tuple[Any, dict[str, Any]]) -> None:
        query = change[0].query.chain(UpdateQuery)
        query.add_update_values(change[1])
        super().__init__(query)

    def run(self, values: Sequence[Any]) -> int:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*self.filled(values))
            return int(cursor.rowcount)


def _cached(build: Callable[..., Any], kind: type[_Select | _Update]) -> Callable[..., Any]:
    statements: dict[Hashable, _Select | _Update] = {}

    @wraps(build)
    def run(*arguments: Any, **form: Hashable) -> Any:
        if any(isinstance(one, list) and not 0 < len(one) <= LONGEST_LIST for one in arguments):
            built = build(*arguments, **form)
            return list(built) if kind is _Select else built[0].update(**built[1])
        values: list[Any] = []
        key = tuple(_take_apart(one, values) for one in arguments), tuple(form.items())
        if key not in statements:
            blanks = (_Blank(place, type(value)) for place, value in enumerate(values))
            with connections[DEFAULT_DB_ALIAS].execute_wrapper(_refuse):
                statements[key] = kind(build(*(_blanked(one, blanks) for one in arguments), **form))
        return statements[key].run(values)

    return run


def _take_apart(argument: Any, values: list[Any]) -> object:
    """Add its values to the list, and give what the SQL depends on."""
    if isinstance(argument, Holder):
        return argument.shape, _take_apart([getattr(argument, name) for name in argument.values], values)
    if isinstance(argument, list):
        return tuple(_take_apart(one, values) for one in argument)
    values.append(argument.pk if isinstance(argument, Model) else argument)
    return type(values[-1])


def _blanked(argument: Any, blanks: Iterator[_Blank]) -> Any:
    if isinstance(argument, Holder):
        vars(stand_in := copy(argument)).update({name: next(blanks) for name in argument.values})
        return stand_in
    return [next(blanks) for _one in argument] if isinstance(argument, list) else next(blanks)


def _refuse(*_details: object) -> NoReturn:
    raise TypeError("A prepared query cannot depend on another's answer, which would be kept for everyone.")
