"""No defect is recorded without a test of a different fault in its cell."""

from test_card_defects import ROWS as MODELLED
from test_python_code import ROWS as IN_PYTHON
from test_stream_defects import ENDINGS, ROWS
from test_values import SHOWN

from conformance.catalog.defects import DEFECTS

# With a test of its own.
APART = {"F4", "G10", "G22", "P2"}
# How a call ends is all that these say. Any other finding has values, which must be predicted.
WITHOUT_VALUES = {"accepted", "crashed", "missing", "race", "raised", "timed-out"}


def test_each_has_its_test():
    assert {row[0] for row in [*ROWS, *MODELLED, *IN_PYTHON, *ENDINGS, *SHOWN]} | APART == set(
        DEFECTS
    )


def test_each_sign_of_wrong_output_is_a_prediction():
    for defect in DEFECTS.values():
        for sign in defect.signs:
            assert sign.predicts or set(sign.symptoms.split()) <= WITHOUT_VALUES, defect.id
