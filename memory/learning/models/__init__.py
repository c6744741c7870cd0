from memory.learning.models.grades import Activation, Grade
from memory.learning.models.proposals import Contradiction, Discard
from memory.learning.models.reports import Report
from memory.learning.models.tidy_ups import Suggestion, TidyUp

__all__ = ["Activation", "Contradiction", "Discard", "Grade", "Report", "Suggestion", "TidyUp"]
