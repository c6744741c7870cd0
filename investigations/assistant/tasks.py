from celery import shared_task

from accounts.queueing import enqueue
from investigations.assistant.gateways.inbox import answer_waiting
from investigations.assistant.gateways.listening import start_listeners
from investigations.assistant.models import Delivery

SCHEDULE = {"assistant-gateways": {"task": "assistant.sweep", "schedule": 20}}


@shared_task(name="assistant.answer", queue="chat")
def answer(delivery_id: str) -> None:
    for delivery in Delivery.objects.filter(pk=delivery_id):
        answer_waiting(delivery)


@shared_task(name="assistant.sweep", queue="chat")
def sweep() -> None:
    sender = ("gateway_id", "sender")
    waiting = Delivery.objects.exclude(waiting="").order_by(*sender).distinct(*sender)
    for pk in waiting.values_list("pk", flat=True):
        enqueue("assistant.answer", pk)
    start_listeners()
