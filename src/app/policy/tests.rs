use super::{Permission, Viewer};
use crate::api::{SecretUsage, Submission, SubmissionSummary, SubmissionView, SubmitterView, TestReport};
use crate::model::{
    ContentHash, Feedback, Kind, Part, Role, State, SubmissionId, Timestamp, Timings, User, UserId, Verdict,
};
use crate::problem::{Checker, Problem, Program, Task, Test};

fn viewer(role: Role) -> Viewer {
    Viewer {
        user: User {
            id: UserId(1),
            name: "ada".parse().unwrap(),
            role,
            group: None,
        },
        credential: ContentHash::of(b""),
    }
}

fn problem(task: Task) -> Problem {
    let test = |name: &str| Test {
        name: name.into(),
        input: ContentHash::of(name.as_bytes()),
        answer: None,
        setup: Default::default(),
    };
    Problem {
        task,
        tests: vec![test("sample/1"), test("secret/telling")],
        ..Problem::default()
    }
}

fn submission(problem: &Problem, verdict: Verdict) -> Submission {
    let report = |test: &Test| TestReport {
        name: test.name.clone(),
        verdict,
        reference_us: Some(31_337),
        compare_us: Some(31_337),
        cpu_us: Some(131_337),
        wall_us: Some(31_337),
        memory_bytes: Some(31_337_000),
        score: None,
        message: Some("expected 44".into()),
        judge_message: Some("for judges".into()),
        stderr: Some("a trace".into()),
        difference: None,
    };
    let summary = SubmissionSummary {
        id: SubmissionId::fresh(),
        problem: "p".into(),
        user: "ada".into(),
        round: None,
        void: None,
        days_late: None,
        kind: Kind::Program,
        language: None,
        state: State::Done,
        verdict: Some(verdict),
        score: None,
        max_score: None,
        partial: false,
        outdated: false,
        revision: ContentHash::of(b""),
        submitted_at: Timestamp(0),
        judged_at: None,
        timings: Some(Timings {
            queued_us: 0,
            judging_us: 231_337,
        }),
        message: Some("the checker said 44".into()),
    };
    Submission {
        tests: problem.tests.iter().map(report).collect(),
        groups: vec![Part {
            name: "secret/telling".into(),
            verdict,
            score: 0.0,
            max_score: None,
        }],
        history: Some(Vec::new()),
        ..summary.into()
    }
}

fn seen_by_author(problem: &Problem, verdict: Verdict) -> SubmitterView {
    match viewer(Role::Student).view_of(submission(problem, verdict), problem, problem, Feedback::Tests) {
        SubmissionView::Submitter(view) => view,
        SubmissionView::Staff(_) => panic!("a submitter got the staff's view"),
    }
}

#[test]
fn each_role_has_the_permissions_of_the_one_below_and_more() {
    use Permission::*;
    let granted = |role| {
        [SeeEverything, Rejudge, ExceedLimits, ChangeTests, ChangeUsers].map(|permission| viewer(role).may(permission))
    };
    assert_eq!(granted(Role::Student), [false; 5]);
    assert_eq!(granted(Role::Staff), [true, true, true, false, false]);
    assert_eq!(granted(Role::Admin), [true; 5]);
    assert_eq!(
        [UserId(1), UserId(2)].map(|user| viewer(Role::Student).sees_work_of(user)),
        [true, false]
    );
}

#[test]
fn a_secret_test_shows_its_verdict_and_nothing_else() {
    let view = seen_by_author(&problem(Task::default()), Verdict::WrongAnswer);
    assert_eq!(
        serde_json::to_string(&view.tests[1]).unwrap(),
        r#"{"name":"test 2","verdict":"wrong_answer","reference_us":null,"compare_us":null,"message":null}"#
    );
    assert_eq!(view.groups[0].name, "test 2");
    assert_eq!(
        view.secret_usage,
        Some(SecretUsage {
            cpu_us: 200_000,
            memory_bytes: 32 << 20
        })
    );
    assert_eq!(view.summary.timings.unwrap().judging_us, 500_000);
    assert_eq!(view.tests[0].message.as_deref(), Some("expected 44"));
}

#[test]
fn where_inputs_are_handed_out_only_the_expected_output_is_secret() {
    let view = seen_by_author(
        &problem(Task::Batch {
            checker: Checker::default(),
            takes_answers: true,
        }),
        Verdict::WrongAnswer,
    );
    let test = &view.tests[1];
    assert_eq!((&*test.name, test.cpu_us), ("secret/telling", Some(131_337)));
    assert_eq!((&test.message, test.compare_us, view.secret_usage), (&None, None, None));
}

#[test]
fn a_fault_of_the_judge_is_never_quoted() {
    let problem = Problem {
        full_feedback: true,
        ..problem(Task::default())
    };
    let view = seen_by_author(&problem, Verdict::JudgeError);
    assert!(view.tests.iter().all(|test| test.message.is_none()));
    assert!(!view.summary.message.unwrap().contains("44"));
}

#[test]
fn an_interactors_inputs_are_for_staff_only() {
    let problem = problem(Task::Interactive {
        interactor: Program::default(),
    });
    let downloads = |role| {
        problem
            .tests
            .iter()
            .filter_map(|test| viewer(role).downloadable_input(&problem, test))
            .count()
    };
    assert_eq!([downloads(Role::Student), downloads(Role::Staff)], [0, 2]);
}
