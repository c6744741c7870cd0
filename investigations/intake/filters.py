from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django_filters import rest_framework as filters

from investigations.intake.models import Decision
from investigations.intake.payloads import SENDERS
from memory.incidents.models import Alert


class AlertFilter(filters.FilterSet):
    q = filters.CharFilter(label="Search", method="search")
    status = filters.ChoiceFilter(choices=Alert.Status.choices, empty_label="Any")
    sender = filters.ChoiceFilter(choices=list(SENDERS.items()), empty_label="Any")
    decision = filters.ChoiceFilter(
        "decision__result", label="Decision", choices=Decision.Result.choices, empty_label="Any"
    )

    def search(self, alerts: QuerySet[Alert], name: str, text: str) -> QuerySet[Any]:
        words = Q(name__icontains=text) | Q(summary__icontains=text) | Q(label_text__icontains=text)
        return alerts.alias(label_text=Cast("labels", TextField())).filter(words | Q(key=text))
