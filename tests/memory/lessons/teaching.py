from itertools import count

from memory.lessons import actions
from memory.lessons.models import Lesson
from memory.lessons.rules import Action

_numbers = count(1)


def handed_in(agent, project="default", **fields):
    return actions.hand_in(agent, project, **{"title": f"Task {next(_numbers)}", "work": "Done."} | fields)


def proposed(supervisor, agent, feedback="Give times in UTC.", **fields):
    task = actions.send_back(supervisor, handed_in(agent, **fields).pk, feedback, teach=True)
    return Lesson.objects.get(task=task)


def taught(supervisor, agent, feedback="Give times in UTC.", agents=None, **fields):
    lesson = proposed(supervisor, agent, feedback, **fields)
    return actions.decide_lesson(supervisor, lesson.pk, Action.APPROVE, agents=agents or [agent.agent.name])


def given(agent, project="default", run=None):
    return [lesson.text for lesson in actions.start_run(agent, project, run).lessons]
