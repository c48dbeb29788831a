; The magnet has failed, so the fingers must move the gears.

(define (problem sample2)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (mounted magnet) (idle) (faulty magnet)
    (in plate2 inbox) (on gear1 plate2) (on lens2 gear1) (on gear2 lens2)
    (clear gear2)
    (in lens1 kit) (on plate1 lens1) (clear plate1)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in gear1 kit) (on plate1 gear1)
    (in plate2 rejects)
    (in gear2 rejects)
    (in lens2 inbox) (on lens1 lens2)))

  (:metric minimize (total-cost)))
