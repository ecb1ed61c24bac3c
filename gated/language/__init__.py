"""The language that workers read: catalogues of sentences, a project's own wording, and local formats."""

from gated.language.current import current_language as current_language
from gated.language.current import gettext as gettext
from gated.language.current import ngettext as ngettext
from gated.language.current import speaking as speaking
from gated.language.current import translatable as translatable
from gated.language.language import ENGLISH as ENGLISH
from gated.language.language import Language as Language
from gated.language.starters import translated_set as translated_set
