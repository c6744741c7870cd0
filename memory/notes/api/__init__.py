from django.urls import path

from memory.notes.api import views
from memory.notes.recall.api import urlpatterns as recall_routes
from memory.notes.rules import STATUS_ACTIONS

urlpatterns = [
    *recall_routes,
    path("notes/", views.NoteList.as_view()),
    path("notes/changes/", views.NoteChanges.as_view()),
    path("notes/<uuid:id>/", views.NoteDetail.as_view()),
    path("notes/<uuid:id>/versions/", views.NoteVersions.as_view()),
    path("notes/<uuid:id>/events/", views.NoteEvents.as_view()),
    path("notes/<uuid:id>/flag/", views.NoteFlag.as_view()),
    *(
        path(f"notes/<uuid:id>/{action}/", views.NoteStatus.as_view(change=action))
        for action in STATUS_ACTIONS
    ),
]
