"""A form that is sent twice, by a double click or a reload, acts once and gets the first answer again."""

import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.admin.guards import SHOWN, show_secret
from accounts.errors import Conflict
from config.admin_site.models import Receipt

KEPT = timedelta(days=1)
SECRET_SHOWN = timedelta(minutes=5)  # After this, a tab that was left open gives no secret away.
LONGEST_SAVE = timedelta(seconds=30)  # How long a request waits for the one ahead of it.
_PAUSE_SECONDS = 0.1


def once(view: Callable[..., Any], request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
    # Django masks the CSRF token afresh for each page, so it tells one showing of a form from the next.
    if request.method != "POST" or len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return view(request, *args, **kwargs)
    files = [(file.name, file.size) for _, uploads in request.FILES.lists() for file in uploads]
    sent = json.dumps([str(request.user.pk), request.get_full_path(), sorted(request.POST.lists()), files])
    digest, cipher = _keyed("receipt", sent).hex(), Fernet(urlsafe_b64encode(_keyed("answer", sent)))
    # Edits of one row take turns, so that each merges with what the one before it saved.
    is_edit = any(name.startswith(SHOWN) for name in request.POST)
    if earlier := _claim(digest, _keyed("page", request.path).hex() if is_edit else digest):
        return _again(request, earlier, json.loads(cipher.decrypt(bytes(earlier.answer or b""))))
    answer = None
    try:
        response = view(request, *args, **kwargs)
        if isinstance(response, HttpResponseRedirect):
            said: Any = messages.get_messages(request)
            answer = {"url": response.url, "said": [(one.level, str(one)) for one in said]}
            said.used = False
        elif hasattr(response, "secret"):
            answer = {"secret": response.secret}
        return response
    finally:
        receipt = Receipt.objects.filter(digest=digest)
        if answer:
            receipt.update(working_on=None, answer=cipher.encrypt(json.dumps(answer).encode()))
        else:
            receipt.delete()  # Nothing was done, so it may be tried again.


def _keyed(purpose: str, text: str) -> bytes:
    return salted_hmac(purpose, text, algorithm="sha256").digest()


def _claim(digest: str, working_on: str) -> Receipt | None:
    """Wait for this request's turn. Gives the receipt of an earlier sending, if there was one."""
    began = timezone.now()
    Receipt.objects.filter(created_at__lt=began - KEPT).delete()
    while timezone.now() < began + LONGEST_SAVE:
        try:
            with transaction.atomic():
                Receipt.objects.create(digest=digest, working_on=working_on)
            return None
        except IntegrityError:
            if earlier := Receipt.objects.filter(digest=digest, answer__isnull=False).first():
                return earlier
        abandoned = Receipt.objects.filter(
            working_on=working_on, created_at__lt=timezone.now() - LONGEST_SAVE
        )
        abandoned.update(working_on=None)
        time.sleep(_PAUSE_SECONDS)
    raise Conflict("This form was sent before, and is still being worked on. Look before you send it again.")


def _again(request: HttpRequest, receipt: Receipt, answer: dict[str, Any]) -> Any:
    # The first answer's message may still be waiting. A page shows one of two that are alike and adjacent.
    for level, text in answer.get("said", ()):
        messages.add_message(request, level, text)
    messages.info(request, "That was sent twice, and done once.")
    if secret := answer.get("secret"):
        if timezone.now() > receipt.created_at + SECRET_SHOWN:
            secret |= {"secret": "", "explanation": "It was shown when it was made."}
        return show_secret(request, **secret)
    return HttpResponseRedirect(answer["url"])
