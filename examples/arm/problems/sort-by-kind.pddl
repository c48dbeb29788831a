; One mixed pile becomes a pile of each kind.

(define (problem sort-by-kind)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (bare) (idle)
    (in gear1 inbox) (on lens1 gear1) (on plate1 lens1) (on gear2 plate1)
    (on lens2 gear2) (on plate2 lens2) (clear plate2)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in plate1 kit) (on plate2 plate1)
    (in gear1 kit) (on gear2 gear1)
    (in lens1 rejects) (on lens2 lens1)))

  (:metric minimize (total-cost)))
