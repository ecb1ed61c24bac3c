# For scripts that drive a project
from .engine.labels import Result as Result
from .engine.labels import exported as exported
from .engine.labels import results as results
from .models import Answer as Answer
from .models import ImportRequest as ImportRequest
from .models import Record as Record
from .models import Reply as Reply
from .models import Step as Step
from .project import Project as Project
from .services.actors import Actor as Actor
from .services.actors import at_the_keyboard as at_the_keyboard
from .services.checks import check as check
from .services.exporting import export as export
from .services.importing import add_items as add_items
from .services.importing import import_files as import_files
from .services.people import invite as invite
from .services.people import revoke as revoke
from .services.scaffold import add_sample as add_sample
from .services.scaffold import create_project as create_project

# isort: split
# For handling errors
from .errors import AnswerError as AnswerError
from .errors import GatedError as GatedError
from .errors import InputError as InputError
from .errors import PluginError as PluginError
from .errors import StoreError as StoreError
from .errors import StudioError as StudioError
from .errors import UnknownStepError as UnknownStepError
from .errors import UnknownWorkerError as UnknownWorkerError
from .errors import advice as advice

# isort: split
# For plugins: hooks and what they pass
from .config.version import Config as Config
from .engine.appeals import unfairly_stopped as unfairly_stopped
from .engine.events import announce as announce
from .engine.money import decimal as decimal
from .engine.money import money as money
from .engine.study import pause_study as pause_study
from .engine.study import study as study
from .engine.transaction import Transaction as Transaction
from .engine.turn import Turn as Turn
from .hookspecs import hookimpl as hookimpl
from .hookspecs import hookspec as hookspec
from .models import Assignment as Assignment
from .models import End as End
from .models import Exporter as Exporter
from .models import Gold as Gold
from .models import Importer as Importer
from .models import Job as Job
from .models import Mark as Mark
from .models import Meaning as Meaning
from .models import Offer as Offer
from .models import Outcome as Outcome
from .models import Problem as Problem
from .models import Review as Review
from .models import Service as Service
from .models import Stop as Stop
from .models import Task as Task
from .models import Vote as Vote
from .models import Worker as Worker

# isort: split
# For plugins: settings, state and finding others
from .plugins.catalogue import data_file as data_file
from .plugins.catalogue import data_files as data_files
from .plugins.catalogue import installed as installed
from .plugins.catalogue import load as load
from .plugins.catalogue import load_all as load_all
from .plugins.platform import BonusQuote as BonusQuote
from .plugins.platform import Listing as Listing
from .plugins.platform import PayRates as PayRates
from .plugins.platform import Platform as Platform
from .plugins.platform import PlatformClient as PlatformClient
from .plugins.platform import PlatformError as PlatformError
from .plugins.platform import StudyPlan as StudyPlan
from .plugins.platform import StudyState as StudyState
from .plugins.platform import Submission as Submission
from .plugins.platform import SubmissionOutcome as SubmissionOutcome
from .plugins.platform import platform_of as platform_of
from .plugins.platform import rates_of as rates_of
from .plugins.settings import PluginSettings as PluginSettings
from .plugins.settings import Section as Section
from .plugins.settings import parse_toml as parse_toml
from .plugins.settings import setting as setting
from .plugins.settings import validate as validate
from .plugins.state import StateBlob as StateBlob
from .plugins.state import StateMap as StateMap
from .plugins.state import StateValue as StateValue
from .plugins.state import WorkerState as WorkerState

# isort: split
# For plugins: queries and services
from .processes.http import serve_app as serve_app
from .services.authoring.settings import change_settings as change_settings
from .services.exporting import timestamp as timestamp
from .services.media import read_media as read_media
from .services.payouts.accounts import accounts as accounts
from .services.payouts.accounts import submission_times as submission_times
from .services.pilot.records import PilotCase as PilotCase
from .services.pilot.records import PilotRecords as PilotRecords
from .services.platform_api.syncing import platform_jobs as platform_jobs
from .services.platforms.records import Commitments as Commitments
from .services.platforms.records import commitments as commitments
from .services.platforms.records import earnable as earnable
from .services.previewing import up_to_date as up_to_date
from .services.recruiting.profiles import read_profiles as read_profiles
from .store.counts import Counts as Counts
from .store.database import fingerprint as fingerprint
from .store.earnings import Earnings as Earnings
from .store.earnings import LedgerLine as LedgerLine
from .store.history import History as History
from .store.history import PastAnswer as PastAnswer
from .store.label_history import LabelHistory as LabelHistory
from .store.lookups import Lookups as Lookups
from .store.profiles import Profiles as Profiles

# isort: split
# For plugins: the console and the report
from .files.markup import markdown as markdown
from .plugins.console import Bar as Bar
from .plugins.console import ConsolePage as ConsolePage
from .plugins.console import DataTable as DataTable
from .plugins.console import Figure as Figure
from .plugins.console import LineChart as LineChart
from .plugins.console import Panel as Panel
from .plugins.console import SettingsCard as SettingsCard
from .plugins.console import WorkerScore as WorkerScore

# isort: split
# For templates and controls
from .conformance.controls import check_control as check_control
from .conformance.templates import check_template as check_template
from .limits import TEXT_CHARACTERS as TEXT_CHARACTERS
from .template import Alignment as Alignment
from .template import Consensus as Consensus
from .template import Control as Control
from .template import LabelChange as LabelChange
from .template import LabelIntent as LabelIntent
from .template import Option as Option
from .template import Shape as Shape
from .template import Stage as Stage
from .template import Tag as Tag
from .template import TagControl as TagControl
from .template import Template as Template
from .template.media import MediaFields as MediaFields
from .template.template import Writer as Writer

# isort: split
# For plugins and templates: what workers read
from .language import Language as Language
from .language import current_language as current_language
from .language import gettext as gettext
from .language import ngettext as ngettext
from .language import speaking as speaking
from .language import translatable as translatable
from .language import translated_set as translated_set

# isort: split
# For readers and writers of files
from .files.documents import Annotation as Annotation
from .files.documents import Document as Document
from .files.documents import Relation as Relation
from .files.documents import Status as Status
from .files.parquet import class_names as class_names
from .files.parquet import named as named
from .files.parquet_writing import write_parquet as write_parquet
from .files.readers import Source as Source
from .files.readers import converted as converted
from .files.readers import read_documents as read_documents
from .files.rows import Row as Row
from .files.rows import answered as answered
from .files.rows import parse_rows as parse_rows
from .files.rows import read_rows as read_rows
from .files.rows import tallied as tallied
from .files.statuses import MERGED_SPLIT as MERGED_SPLIT
from .files.statuses import NO_ANSWER as NO_ANSWER
from .files.statuses import status_words as status_words
from .files.tables import find_header as find_header
from .files.tables import spelling as spelling
from .files.text import encoding_of as encoding_of
from .files.text import lines as lines
from .files.text import open_text as open_text
from .files.text import read_text as read_text
from .files.writing import save_file as save_file
from .files.writing import save_records as save_records
from .files.writing import to_json as to_json
from .files.writing import write_csv as write_csv
from .files.writing import write_json as write_json
from .files.writing import write_jsonl as write_jsonl
