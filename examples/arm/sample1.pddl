; Build two stacks from a delivery.

(define (problem sample1)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (bare) (idle)
    (in lens1 inbox) (on gear1 lens1) (on plate1 gear1) (clear plate1)
    (in gear2 inbox) (on lens2 gear2) (on plate2 lens2) (clear plate2)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in plate1 kit) (on gear2 plate1) (on lens1 gear2)
    (in plate2 kit) (on gear1 plate2)
    (in lens2 rejects)))

  (:metric minimize (total-cost)))
