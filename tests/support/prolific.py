"""A stand-in for Prolific's API on loopback, written from its OpenAPI document (prolific-oss/cli, publicapi.yaml).

Like the real one, it pays a bulk bonus again each time that it is asked to, and only some time after it has agreed to.
`faults` makes a call fail or hang, before or after it takes effect.
"""

import itertools
import logging
import math
import threading
import time
from collections import Counter
from decimal import Decimal
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import flask
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import request
from werkzeug.serving import make_server

TOKEN = "stand-in-token-Zq81"
LARGEST_PAGE = 7  # the documents name none, so a client must not rely on the size that it asks for
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "COMPLETED",
}
FILTERS = {"approval_rate", "approval_numbers", "current-country-of-residence", "previous_studies_blocklist"}


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


def with_fees(cents):
    return cents + math.ceil(cents / 3)


def refuse(status, detail):
    flask.abort(flask.make_response({"error": {"status": status, "detail": detail}}, status))


class StandIn:
    """`faults[call] = (when, what)`: `before` or `after` the call takes effect, answer with a status or `hang`."""

    def __init__(self):
        self.studies, self.submissions, self.quotes, self.queued = {}, {}, {}, []
        self.faults, self.calls, self.pay_calls = {}, Counter(), Counter()
        self.currency, self.signs = "USD", False
        self.hanging, self.released = threading.Event(), threading.Event()
        self._ids = (f"{number:024x}" for number in itertools.count(0xA000))
        app = flask.Flask("stand-in")
        for method, rule, view in [
            ("GET", "/.well-known/study/jwks.json", self.keys),
            ("GET", "/api/v1/filters/", self.filters),
            ("POST", "/api/v1/studies/", self.create),
            ("PATCH", "/api/v1/studies/<key>/", self.update),
            ("GET", "/api/v1/studies/<key>/", self.study),
            ("GET", "/api/v1/studies/<key>/cost/", self.cost),
            ("POST", "/api/v1/studies/<key>/transition/", self.transition),
            ("POST", "/api/v1/study-cost-calculator/", self.calculate),
            ("GET", "/api/v1/submissions/", self.page),
            ("GET", "/api/v1/submissions/<key>/", self.submission),
            ("POST", "/api/v1/submissions/<key>/transition/", self.approve),
            ("POST", "/api/v1/submissions/bonus-payments/", self.quote),
            ("POST", "/api/v1/bulk-bonus-payments/<key>/pay/", self.pay),
        ]:
            app.add_url_rule(rule, view.__name__, self._guarded(view), methods=[method])
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def _guarded(self, view):
        def serve(**arguments):
            if view != self.keys and request.headers.get("Authorization") != f"Token {TOKEN}":
                refuse(401, f"No valid token: {request.headers.get('Authorization')}")
            self.calls[view.__name__] += 1
            when, what = self.faults.get(view.__name__, (None, None))
            reply = None if when == "before" else view(**arguments)
            if what == "hang":
                self.hanging.set()
                self.released.wait(120)
            if when:
                return {"error": "A fault."}, 504 if what == "hang" else what, {"Retry-After": "0"}
            return reply

        return serve

    # The API.

    def keys(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(private_key("prolific").public_key(), as_dict=True)
        return {"keys": [public | {"kid": "one", "alg": "RS256", "use": "sig"}]}

    def filters(self):
        countries = {"0": "United Kingdom", "1": "United States"}
        return {"results": [{"filter_id": "age"}, {"filter_id": "current-country-of-residence", "choices": countries}]}

    def create(self):
        key = next(self._ids)
        self.studies[key] = self._valid(request.json) | {"id": key, "status": "UNPUBLISHED"}
        return self.studies[key], 201

    def update(self, key):
        if self.study(key)["status"] != "UNPUBLISHED":
            refuse(400, "The study is published.")
        self.studies[key] |= self._valid(request.json)
        return self.studies[key]

    def _valid(self, study):
        codes = study["completion_codes"]
        if len({code["code"] for code in codes}) < len(codes):
            refuse(400, "Each code must be unique.")
        for action in (action for code in codes for action in code["actions"]):
            if action["action"] == "FIXED_SCREEN_OUT_PAYMENT" and not (
                action.get("slots") and 14 <= action["fixed_screen_out_reward"] < study["reward"]
            ):
                refuse(400, "A screen-out needs slots, and a reward from 14 cents to under the study's.")
            if action["action"] == "REQUEST_RETURN" and not action.get("return_reason"):
                refuse(400, "A return needs a reason.")
        if 60 * study["reward"] < 800 * study["estimated_completion_time"]:
            refuse(400, "The reward is under the minimum.")
        if {one["filter_id"] for one in study["filters"]} - FILTERS:
            refuse(400, "There is no such filter.")
        if study.get("is_external_study_url_secure") and not self.signs:
            refuse(400, "This workspace has no secure URLs.")
        return study

    def study(self, key):
        return self.studies.get(key) or refuse(404, "Not found.")

    def cost(self, key):
        amount = self.study(key)["reward"] * self.study(key)["total_available_places"]
        return {"rewards": {"rewards": {"amount": amount, "currency": self.currency}}, "bonuses": None}

    def calculate(self):
        return {"total_cost": float(with_fees(request.json["reward"] * request.json["total_available_places"]))}

    def transition(self, key):
        study = self.study(key)
        study["status"] = TRANSITIONS.get((study["status"], request.json["action"])) or refuse(400, "Not allowed now.")
        return study

    def page(self):
        size, number = min(LARGEST_PAGE, request.args.get("page_size", 20, int)), request.args.get("page", 1, int)
        own = [one for one in self.submissions.values() if one["study_id"] == request.args["study"]]
        if not (results := own[(number - 1) * size : number * size]) and number > 1:
            refuse(404, "Invalid page.")
        short = ("id", "status", "started_at", "completed_at")
        return {
            "results": [{name: one[name] for name in short} | {"participant_id": one["participant"]} for one in results]
        }

    def submission(self, key):
        return self.submissions.get(key) or refuse(404, "Not found.")

    def approve(self, key):
        if (one := self.submission(key))["status"] not in ("AWAITING REVIEW", "APPROVED"):
            refuse(400, "It cannot be approved.")
        one["status"] = {"APPROVE": "APPROVED"}[request.json["action"]]
        return one

    def quote(self):
        lines = [line.split(",") for line in request.json["csv_bonuses"].splitlines()]
        strangers = [
            key for key, _ in lines if self.submissions.get(key, {}).get("study_id") != request.json["study_id"]
        ]
        if strangers or len(lines) > 200:
            refuse(400, f"Too many ids, or these did not take part: {strangers}")
        key = next(self._ids)
        self.quotes[key] = [(own, int(100 * Decimal(amount))) for own, amount in lines]
        amount = sum(cents for _, cents in self.quotes[key])
        fees = with_fees(amount) - amount
        return {"id": key, "amount": amount, "fees": fees, "vat": 0, "total_amount": amount + fees}, 201

    def pay(self, key):
        self.queued += self.quotes.get(key) or refuse(404, "Not found.")
        self.pay_calls[key] += 1
        return flask.jsonify("Paying."), 202

    # What happens on Prolific's own site.

    def settle(self):
        """Let the minutes pass in which bonuses are paid."""
        while self.queued:
            key, cents = self.queued.pop()
            self.submissions[key]["bonus_payments"].append(float(cents))

    def duplicate(self, study):
        key = next(self._ids)
        self.studies[key] = self.studies[study] | {"id": key, "status": "ACTIVE"}
        return key

    def start(self, study, participant=None, signer="prolific", age=0):
        """Take a place, and give the participant's id and their link."""
        assert self.studies[study]["status"] == "ACTIVE"
        participant, key = participant or next(self._ids), next(self._ids)
        self.submissions[key] = {"id": key, "participant": participant, "study_id": study, "status": "ACTIVE"}
        self.submissions[key] |= {"started_at": "2027-01-04T10:00:00Z", "completed_at": None, "bonus_payments": []}
        link = template = self.studies[study]["external_study_url"]
        for name, value in {"PROLIFIC_PID": participant, "STUDY_ID": study, "SESSION_ID": key}.items():
            link = link.replace("{{%" + name + "%}}", value)
        if self.studies[study].get("is_external_study_url_secure"):
            now, values = int(time.time()) - age, dict(parse_qsl(urlsplit(link).query)) | {"workspace_id": "w"}
            claims = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": template, "sub": key}
            token = jwt.encode(claims | {"prolific": values}, private_key(signer), "RS256", {"kid": "one"})
            link += f"&prolific_token={token}"
        return participant, link

    def latest(self, participant):
        return [one for one in self.submissions.values() if one["participant"] == participant][-1]

    def complete(self, participant, text, minutes=2):
        """Hand in the code that an exit page shows."""
        one = self.latest(participant)
        [code] = [code for code in self.studies[one["study_id"]]["completion_codes"] if code["code"] in text]
        by_action = {"FIXED_SCREEN_OUT_PAYMENT": "SCREENED OUT", "REQUEST_RETURN": "RETURNED"}
        one["status"] = by_action.get(code["actions"][0]["action"], "AWAITING REVIEW")
        one["completed_at"] = f"2027-01-04T10:{minutes:02}:00Z"
        return code["code_type"]

    def received(self, participant):
        """Sum the cents that a participant has been paid, in rewards and bonuses."""
        cents = 0
        for one in (one for one in self.submissions.values() if one["participant"] == participant):
            study = self.studies[one["study_id"]]
            actions = (action for code in study["completion_codes"] for action in code["actions"])
            screen_out = max(action.get("fixed_screen_out_reward", 0) for action in actions)
            cents += {"APPROVED": study["reward"], "SCREENED OUT": screen_out}.get(one["status"], 0)
            cents += sum(one["bonus_payments"])
        return cents
