import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.errors import Unauthenticated
from accounts.models import Team
from accounts.planning import plans_kept

pytestmark = pytest.mark.django_db


def prepared():
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        return [statement for (statement,) in cursor if '"accounts_team"."name" =' in statement]


def test_a_repeated_query_is_prepared_inside_and_never_outside():
    before = len(prepared())
    for number in range(5):
        Team.objects.filter(name=str(number), slug="outside").exists()
    assert len(prepared()) == before
    with plans_kept():
        for number in range(5):
            Team.objects.filter(name=str(number), slug="inside").exists()
    assert len(prepared()) == before + 1


def test_a_prepared_query_is_in_the_query_log():
    with CaptureQueriesContext(connection) as queries, plans_kept():
        Team.objects.filter(slug="inside").exists()
    assert "'inside'" in queries[-1]["sql"]


def test_a_query_with_very_many_values_still_works_after_a_refusal_inside():
    with pytest.raises(Unauthenticated), plans_kept():
        raise Unauthenticated
    assert not Team.objects.filter(slug__in=map(str, range(70_000))).exists()
