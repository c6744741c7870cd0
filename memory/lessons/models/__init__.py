from memory.lessons.models.lessons import Lesson
from memory.lessons.models.records import GivenLesson, RunRecord
from memory.lessons.models.skills import Skill, SkillVersion
from memory.lessons.models.tasks import Feedback, Submission, Task

__all__ = ["Feedback", "GivenLesson", "Lesson", "RunRecord", "Skill", "SkillVersion", "Submission", "Task"]
