"""A sample skill, and an outside agent whose lesson waits for review."""

from accounts.actions.agents import hire_agent, update_agent
from accounts.actors import Actor
from accounts.models.agents import DEFAULT_PROJECT
from memory.lessons import actions


def load(actor: Actor) -> None:
    agent = hire_agent(actor, "status-writer", DEFAULT_PROJECT)
    update_agent(actor, agent, brief="You write the status page's updates.", is_trusted=False)
    actions.add_skill(
        actor,
        "Status page style",
        "Say who is affected first. Give times in UTC. Promise no time.",
        [agent.name],
    )
    writer = Actor.for_agent(agent)
    actions.start_run(writer, DEFAULT_PROJECT, "update-1")
    task = actions.hand_in(
        writer,
        DEFAULT_PROJECT,
        run="update-1",
        title="Status update: failing checkouts",
        work="payments is throwing AttributeError after a deploy. We are rolling it back.",
    )
    feedback = "Next time, describe what customers see, and leave out the names of services and exceptions."
    actions.send_back(actor, task.pk, feedback, teach=True)
    revision = "Some customers cannot pay for their orders. We have found the cause and are fixing it."
    actions.hand_in(writer, DEFAULT_PROJECT, task=task.pk, work=revision)
