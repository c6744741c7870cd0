from typing import Any

from django.contrib.auth.views import PasswordResetConfirmView
from django.contrib.messages.views import SuccessMessageMixin
from django.urls import path, reverse_lazy

from accounts.actions.passwords import link_tokens, record_in_each_team


class SetPassword(SuccessMessageMixin[Any], PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    title = "Choose a password"
    token_generator = link_tokens
    success_url = reverse_lazy("admin:login")
    success_message = "Your password is set. Sign in with it."

    def form_valid(self, form: Any) -> Any:
        response = super().form_valid(form)
        record_in_each_team("member.password_set", form.user)
        return response


urlpatterns = [path("welcome/<uidb64>/<token>/", SetPassword.as_view(), name="set_password")]
