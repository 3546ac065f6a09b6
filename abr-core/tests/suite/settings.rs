//! Settings are checked once, and the error names the rule.

use abr_core::{Controller, Fixed, Goal, Ipa, Reason, Settings, SettingsError, Unmet};

fn base() -> Settings {
    Settings::new(Goal::Weight(0.9), 10).unwrap()
}

#[test]
fn a_goal_lies_strictly_between_zero_and_one() {
    for share in [0.0, 1.0, -0.5, 1.5, f32::NAN, f32::INFINITY] {
        for goal in [Goal::Weight(share), Goal::HitRate(share)] {
            assert_eq!(base().with_goal(goal), Err(SettingsError::GoalOutOfRange));
        }
    }
}

#[test]
fn each_broken_rule_has_its_own_error() {
    let bounded = base().with_minimum(3).unwrap().with_maximum(5).unwrap();
    for (result, error, word) in [
        (base().with_capacity(0), SettingsError::CapacityOutOfRange, "capacity"),
        (base().with_capacity((1 << 31) + 1), SettingsError::CapacityOutOfRange, "capacity"),
        (base().with_minimum(11), SettingsError::MinimumAboveMaximum, "minimum"),
        (bounded.with_maximum(2), SettingsError::MinimumAboveMaximum, "minimum"),
        (bounded.with_start(2), SettingsError::StartOutOfBounds, "starting"),
        (bounded.with_start(6), SettingsError::StartOutOfBounds, "starting"),
        (base().with_unmet(Unmet::Lost), SettingsError::LostNeedsHitRate, "hit rate"),
        (base().with_window(0), SettingsError::ZeroWindow, "window"),
    ] {
        assert_eq!(result, Err(error));
        assert!(error.to_string().contains(word), "{error}");
    }
    for step in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(Ipa::new().with_step(step), Err(SettingsError::StepOutOfRange));
    }
}

#[test]
fn the_start_follows_the_bounds() {
    assert_eq!((base().start(), base().minimum(), base().maximum()), (1, None, 10));
    assert_eq!(base().with_minimum(10).unwrap().start(), 10);
    assert_eq!(base().with_maximum(0).unwrap().start(), 0);
}

#[test]
fn new_bounds_move_the_resilience_at_once_and_say_so() {
    let mut controller = Controller::new(base().with_start(8).unwrap(), Fixed);
    for (settings, expected) in [
        (base().with_capacity(8), (8, Reason::Given)),
        (base().with_capacity(6), (6, Reason::AtCapacity)),
        (base().with_maximum(4), (4, Reason::AtMaximum)),
        (base().with_minimum(5), (5, Reason::AtMinimum)),
    ] {
        controller.set_settings(settings.unwrap());
        assert_eq!((controller.resilience(), controller.report().reason), expected);
    }
}
