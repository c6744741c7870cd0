from typing import Any

from accounts.admin import Nav, Page, register
from accounts.admin.panels import collect_needs_you, collect_panels
from accounts.rules import Perm


@register("", "home", Nav("", "Home", "home", 0))
class Home(Page):
    template_name = "opslore/home.html"
    title = "Home"
    permission = None

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if self.actor.can(Perm.READ):
            context["needs_you"] = collect_needs_you(self.actor)
            context["cards"] = collect_panels("home", "cards", self.actor)
        return context
