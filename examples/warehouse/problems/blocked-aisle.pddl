; The south corridor is blocked.
(define (problem blocked-aisle) (:domain warehouse)
  (:objects dock south1 south2 south3 north1 north2 north3 - place
            inbound shelf-a shelf-b shelf-c packing outbound - bay
            bolts cables motors panels - crate)
  (:init
    (robot-at dock) (= (battery) 48.25) (= (payload) 0) (blocked south2)
    (at bolts inbound) (at cables shelf-c) (at motors shelf-b) (at panels shelf-a)
    ; The rest is the same in every problem.
    (charger dock) (charger north2)
    (= (weight bolts) 12.5) (= (weight cables) 6)
    (= (weight motors) 18) (= (weight panels) 9.5)
    (= (distance dock south1) 2) (= (distance south1 dock) 2)
    (= (distance south1 south2) 3) (= (distance south2 south1) 3)
    (= (distance south2 south3) 3) (= (distance south3 south2) 3)
    (= (distance north1 north2) 3) (= (distance north2 north1) 3)
    (= (distance north2 north3) 3) (= (distance north3 north2) 3)
    (= (distance south1 shelf-a) 2.5) (= (distance shelf-a south1) 2.5)
    (= (distance shelf-a north1) 2.5) (= (distance north1 shelf-a) 2.5)
    (= (distance south2 shelf-b) 2.5) (= (distance shelf-b south2) 2.5)
    (= (distance shelf-b north2) 2.5) (= (distance north2 shelf-b) 2.5)
    (= (distance south3 shelf-c) 2.5) (= (distance shelf-c south3) 2.5)
    (= (distance shelf-c north3) 2.5) (= (distance north3 shelf-c) 2.5)
    (= (distance north1 inbound) 2) (= (distance inbound north1) 2)
    (= (distance north3 packing) 2) (= (distance packing north3) 2)
    (= (distance south3 outbound) 4) (= (distance outbound south3) 4))
  (:goal (and (at cables outbound) (at panels packing)
              (robot-at dock)))
  (:metric minimize (total-time)))
