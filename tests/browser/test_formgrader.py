import os

from playwright.sync_api import expect

from tests.autograder.helpers.commands import run_module
from tests.autograder.helpers.courses import MAX_AUTO_SCORE, WRONG_ANSWERS, SmallCourse, insert_cell

ESSAY = "It is one number. <img src=x onerror='window.attacked = 1'>"


def test_manual_score_persists_through_regrade_export_and_feedback(page_factory, tmp_path):
    course = SmallCourse(tmp_path / "course", "from autograder.plugin import *\nuse_bvcourse(c)")
    figure = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);"
    course.submit_files(
        "ada", {"Copy.ipynb": insert_cell(course.build_notebook(essay=ESSAY), "mean", figure)}
    )
    run_module("autograder", "grade", "ps1", cwd=course.root)
    with course.course.open_gradebook() as gradebook:
        submission = gradebook.find_submission_notebook("ps1", "ps1", "ada").id

    command = ["jupyter", "lab", "--no-browser", *["--allow-root"] * (os.geteuid() == 0)]
    page, address = page_factory(command, course.root, "/formgrader")
    page.goto(f"{address}/formgrader/submissions/{submission}/")
    expect(page.locator("input#total_file")).to_have_attribute("placeholder", "8")
    expect(page.locator(".output_png img")).to_be_visible()
    for selector, text in [("input#essay", "4"), ("textarea#essay-comment", "Say which number.")]:
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(selector).fill(text)
            page.locator(selector).blur()
    assert page.evaluate("window.attacked") is None
    page.screenshot(path=tmp_path / "formgrader.png", full_page=True)

    course.submit_files(
        "ada", {"Copy.ipynb": course.build_notebook(essay=ESSAY, mean=WRONG_ANSWERS["mean"])}
    )
    page.goto(f"{address}/formgrader/manage_submissions/ps1")
    page.locator("td.autograde a").click()
    expect(page.locator(".modal-body")).to_contain_text("1 repaired")
    run_module("autograder", "grade", "ps1", "--force", cwd=course.root)
    run_module("autograder", "feedback", "ps1", cwd=course.root)
    run_module("autograder", "export", "ps1", "--to", "marks.csv", cwd=course.root)
    assert f"ada,{MAX_AUTO_SCORE - 4 + 4},20,repaired" in (course.root / "marks.csv").read_text()
    page.goto((course.root / "feedback/ada/ps1/ps1.html").as_uri())
    expect(page.locator("body")).to_contain_text("Say which number.")
    expect(page.locator("body")).to_contain_text("essay: 4 / 5")
